// Starts `igcdbg dap`, and fills in a launch so that F5 needs no launch.json.
const childProcess = require("child_process");
const fs = require("fs");
const path = require("path");
const vscode = require("vscode");

function resolveDebugConfiguration(folder, given) {
  const launch = given.request
    ? given
    : { ...given, name: "GPU kernels", type: "igcdbg", request: "launch", program: "${file}" };
  const root = folder?.uri.fsPath;
  const own = root && path.join(root, ".venv", "bin", "python");
  const isPython = launch.program === "${file}" || launch.program?.endsWith(".py");
  const python = isPython && own && fs.existsSync(own) ? own : undefined;
  return { cwd: root, python, ...launch };
}

function createDebugAdapterDescriptor() {
  const command = vscode.workspace.getConfiguration("igcdbg").get("path");
  // VS Code says nothing if it cannot start an adapter.
  if (childProcess.spawnSync(command, ["--version"]).error)
    throw new Error(`Cannot run ${command}. Install igcdbg, or set igcdbg.path.`);
  return new vscode.DebugAdapterExecutable(command, ["dap"]);
}

exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugConfigurationProvider("igcdbg", { resolveDebugConfiguration }),
    vscode.debug.registerDebugAdapterDescriptorFactory("igcdbg", { createDebugAdapterDescriptor }),
  );
};

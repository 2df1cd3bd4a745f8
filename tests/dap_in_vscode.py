"""Debugs samples/sum.py in a real VS Code: with F5 it stops on the host, then in the kernel, where
it steps and opens an array, and then on the host again.

Usage: /usr/bin/python3 tests/dap_in_vscode.py CODE-SERVER SCREENSHOT.png
The host's stop is in SCREENSHOT-host.png.
It needs conda-forge's code-server, and Debian's chromium-driver and python3-selenium.
"""

import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from tools import BUILD, IGCDBG, NUMBA_PYTHON, SAMPLES

PASSWORD = secrets.token_hex()
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "json.schemaDownload.enable": False,
    "git.enabled": False,
}


@contextmanager
def editor(code_server, folder):
    """Gives its address, on loopback."""
    for scope, settings in (("User", SETTINGS), ("Machine", {"igcdbg.path": str(IGCDBG)})):
        (folder / "data" / scope).mkdir(parents=True)
        (folder / "data" / scope / "settings.json").write_text(json.dumps(settings))
    command = [code_server, "--user-data-dir", folder / "data", "--config", folder / "config.yaml"]
    command += ["--extensions-dir", folder / "extensions"]
    env = {**os.environ, "PASSWORD": PASSWORD, "EXTENSIONS_GALLERY": "{}"}
    env["PATH"] = f"{Path(code_server).parent}:{env['PATH']}"
    subprocess.run(["make", "-s", "-C", BUILD, "igcdbg.vsix"], check=True)
    subprocess.run([*command, "--install-extension", BUILD / "igcdbg.vsix"], env=env, check=True)
    command += ["--bind-addr", "127.0.0.1:0", "--disable-workspace-trust", "--disable-telemetry"]
    command += ["--disable-update-check", folder / "samples"]
    with subprocess.Popen(
        command, env=env, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as server:
        try:
            yield next(m[0] for line in server.stdout if (m := re.search(r"http://\S+", line)))
        finally:
            os.killpg(server.pid, signal.SIGTERM)


def open_browser():
    options = webdriver.ChromeOptions()
    words = ["headless=new", "window-size=1100,900", "disable-gpu", "disable-dev-shm-usage"]
    words += ["no-proxy-server", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    for word in words + ["no-sandbox"] * (os.getuid() == 0):
        options.add_argument(f"--{word}")
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def debug(browser, screenshot):
    def find(selector, pattern=""):
        def look(_):
            found = browser.find_elements(By.CSS_SELECTOR, selector)
            return next((e for e in found if e.is_displayed() and re.search(pattern, e.text)), None)

        print("waiting for", selector, pattern, flush=True)
        return WebDriverWait(browser, 180, 1, [StaleElementReferenceException]).until(look)

    def press(*keys):
        ActionChains(browser).send_keys(*keys).perform()

    find("input[type=password]").send_keys(PASSWORD, Keys.ENTER)
    find(".explorer-item", "sum.py").click()
    find(".view-line", r"i = item").click()
    press(Keys.F9)
    find(".codicon-debug-breakpoint")
    find(".view-line", r"call_kernel").click()
    press(Keys.F9, Keys.F5)
    find(".debug-call-stack .stack-frame", r"(?s)<module>.*22:1")
    find(".repl-input-wrapper").click()
    press("float(a.sum())", Keys.ENTER)
    find(".repl .monaco-list-row", r"^45\.0")
    browser.save_screenshot(screenshot.with_stem(f"{screenshot.stem}-host"))
    press(Keys.F10)
    find(".debug-call-stack .stack-frame", r"(?s)data_parallel_sum.*14:1")
    press(Keys.F10)
    find(".debug-call-stack .stack-frame", r"(?s)data_parallel_sum.*15:1")
    find(".pane-header", "WATCH").click()
    find(".debug-variables .monaco-list-row", r"^a\s*[=:]\s*\[0\., 1\., ").click()
    find(".debug-variables .monaco-list-row", r"^\[2\]\s*[=:]\s*2\.0")
    find(".repl-input-wrapper").click()
    press("lanes a[i] + b[i]", Keys.ENTER)
    find(".repl .monaco-list-row", r"1\.0 \| 2\.0 \| 3\.0")
    browser.save_screenshot(screenshot)
    find(".view-line", r"i = item").click()
    press(Keys.F9)
    find(".view-line", r"assert_array_equal").click()
    press(Keys.F9, Keys.F5)
    find(".debug-call-stack .stack-frame", r"(?s)<module>.*24:1")
    press(Keys.F5)
    find(".repl .monaco-list-row", r"c = \[")


def main(code_server, screenshot):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        samples = Path(name, "samples")
        samples.mkdir()
        shutil.copy(SAMPLES / "sum.py", samples)
        (samples / ".venv").symlink_to(NUMBA_PYTHON.parent.parent)
        with editor(code_server, Path(name)) as address, open_browser() as browser:
            try:
                browser.get(address)
                debug(browser, Path(screenshot))
            except Exception:
                browser.save_screenshot(screenshot)
                raise
    print("ok")


if __name__ == "__main__":
    main(*sys.argv[1:])

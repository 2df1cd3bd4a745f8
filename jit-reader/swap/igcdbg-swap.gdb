# The commands that igcdbg-oneapi.gdb adds. GDB reads a copy in which igcdbg-swap has filled in the
# session's folder. That program does the work, and leaves GDB commands there.

define igcdbg-state
  printf "@inferior %d\n@on-load %d\n@libraries\n", $_inferior, $igcdbg_on_load
  info sharedlibrary
  echo @symbol files\n
  maint info sections -all-objects
  echo @breakpoints\n
  with print address on -- info breakpoints
end

# No "&&" here: GDB's OpenCL gets it the wrong way round.
define igcdbg-check-status
  if $_isvoid($_shell_exitcode)
    echo igcdbg: igcdbg-swap was killed, so nothing has changed\n
    set $igcdbg_ok = 0
  else
    set $igcdbg_ok = $_shell_exitcode == 0
  end
end

define igcdbg-step
  pipe igcdbg-state | exec @FOLDER@/home/igcdbg-swap $arg0 $arg1
  igcdbg-check-status
  if $igcdbg_ok
    pipe source @FOLDER@/changes | cat >/dev/null
    source @FOLDER@/answer
  end
end

define igcdbg-swap
  init-if-undefined $igcdbg_on_load = 0
  igcdbg-step fetch $arg0
  if $igcdbg_ok
    igcdbg-step swap $arg0
  end
end

define igcdbg-name-dumps
  pipe -d @@@ echo $arg0 @@@ exec @FOLDER@/home/igcdbg-swap dumps
  igcdbg-check-status
end

define igcdbg-follow-load
  set $igcdbg_goes_on = 1
  igcdbg-swap event
end

define igcdbg-repair
  set $igcdbg_ok = $argc == 0
  if $argc == 1
    igcdbg-name-dumps $arg0
  end
  if $argc > 1
    echo igcdbg: name one dump folder, in quotes if it has spaces\n
  end
  if $igcdbg_ok
    igcdbg-swap repair
  end
end
document igcdbg-repair
Replace the debug information of the loaded GPU kernels with igcdbg's.
Usage: igcdbg-repair [DUMP-FOLDER]
The GPU's inferior must be selected, and the program must have run with
IGC_ShaderDumpEnable=1. The folder is the one named last, or else
$IGC_DumpToCustomDir, or else /tmp/IntelIGC. Two catchpoints keep the change in
place. See also igcdbg-repair-on-load and igcdbg-restore.
end

define igcdbg-repair-on-load
  set $igcdbg_ok = $argc == 0
  if $argc == 1
    igcdbg-name-dumps $arg0
  end
  if $argc > 1
    echo igcdbg: name one dump folder, in quotes if it has spaces\n
  end
  if $igcdbg_ok
    set $igcdbg_on_load = 1
    igcdbg-swap repair-on-load
  end
end
document igcdbg-repair-on-load
Do what igcdbg-repair does, now and whenever a GPU kernel is loaded.
Usage: igcdbg-repair-on-load [DUMP-FOLDER]
end

define igcdbg-restore
  set $igcdbg_on_load = 0
  igcdbg-swap restore
end
document igcdbg-restore
Bring IGC's own debug information back, and stop repairing on load.
end

# Sets gdb-oneapi up for the emulator. "igcdbg gdb" loads this file, and has set $igcdbg_process and
# $igcdbg_folder so that /proc/PROCESS/fd/FOLDER is its private folder.

set breakpoint pending on
set may-call-functions off
set print thread-events off

define pp
  monitor begin
  set $igcdbg_word = 0
  while $igcdbg_word < 0d$argc
    eval "monitor word $arg%d", $igcdbg_word++
  end
  if $_thread != 0
    eval "with width unlimited -- pipe info frame | cat >/proc/%d/fd/%d/.input", $igcdbg_process, $igcdbg_folder
    # A read tells the stub which thread is selected.
    set $igcdbg_word = *(char *) $pc
    eval "monitor pp %x", $_simd_lane
  else
    monitor pp
  end
  eval "source /proc/%d/fd/%d/.answer", $igcdbg_process, $igcdbg_folder
end
document pp
Print a Python expression as NumPy does, or with none every local variable.
Usage: pp [EXPRESSION]
end

# Sets GDB up for igcdbg's stub. "igcdbg gdb" loads this file, and has set $igcdbg_process and
# $igcdbg_folder so that /proc/PROCESS/fd/FOLDER is its private folder.

# Kernels are compiled while the program runs, so every breakpoint begins as pending.
set breakpoint pending on
# The target is a GPU that is shown as a bare x86-64 machine.
set osabi none
set may-call-functions off
# Work items come and go by the thousand.
set print thread-events off

# The remote protocol cannot tell the user's step from GDB's own step off a breakpoint, so these
# hooks tell the stub. It shows each thread's id in r11.
define igcdbg-command
  if $_thread != 0
    eval "monitor command $arg0 %lx", (unsigned long) $r11
  end
end
document igcdbg-command
Used by igcdbg's hooks.
end

define hook-step
  igcdbg-command step
end
define hook-next
  igcdbg-command step
end
define hook-finish
  igcdbg-command step
end
define hook-until
  igcdbg-command step
end
define hook-advance
  igcdbg-command step
end
define hook-stepi
  igcdbg-command stepi
end
define hook-nexti
  igcdbg-command stepi
end
define hook-continue
  igcdbg-command continue
end
define hook-stop
  igcdbg-command continue
  if $_thread == 0
    igcdbg-make-pending
  end
end

# When a JIT object goes away, GDB disables the breakpoints in it, with an error. Those in a file
# that the user removes become pending instead. So a file that covers all kernels is removed
# whenever a run has ended.
define igcdbg-cover
  eval "pipe with confirm off -- add-symbol-file /proc/%d/fd/%d/.cover | cat >/dev/null", $igcdbg_process, $igcdbg_folder
end
document igcdbg-cover
Used by igcdbg's hooks.
end
define igcdbg-make-pending
  with confirm off -- remove-symbol-file -a 0xfffffff0
  igcdbg-cover
end
document igcdbg-make-pending
Used by igcdbg's hooks.
end
define hookpost-kill
  igcdbg-make-pending
end
define hook-run
  if $_thread != 0
    kill
  end
end
igcdbg-cover

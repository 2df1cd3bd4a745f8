# Sets GDB up for igcdbg's stub. "igcdbg gdb" loads this file.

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
end

# Sets GDB up for igcdbg's stub. "igcdbg gdb" loads this file, and has set $igcdbg_process and
# $igcdbg_folder so that /proc/PROCESS/fd/FOLDER is its private folder.

# The user's .gdbinit may have commands of the same names.
set $igcdbg_confirm = $_gdb_setting("confirm")
set confirm off

define igcdbg-settings
  # Kernels are compiled while the program runs, so every breakpoint begins as pending.
  set breakpoint pending on
  # The target is a GPU that is shown as a bare x86-64 machine.
  set osabi none
  set may-call-functions off
  set non-stop off
  # Work items come and go by the thousand.
  set print thread-events off
end
igcdbg-settings

# Inside a command, GDB does not announce the socket.
define igcdbg-connect
  target extended-remote $arg0
end
# For when all of the user's start-up files have been read.
define igcdbg-set-up
  igcdbg-settings
  igcdbg-ask hooks
end

# The stub answers a request with a file of GDB commands (debugger/gdb/monitor.c). It shows each
# thread's id in r11.
define igcdbg-begin
  eval "monitor begin %d", 10
  set $igcdbg_word = 0
end
define igcdbg-obey
  eval "source /proc/%d/fd/%d/.answer", $igcdbg_process, $igcdbg_folder
  eval "igcdbg-answer-%x", $igcdbg_answer
end
define igcdbg-ask
  igcdbg-bind
  if $_thread != 0
    eval "monitor ask $arg0 %lx %lx %lx", (long) $r11, (long) $pc, (long) $rbp
  else
    monitor ask $arg0
  end
  igcdbg-obey
end

define igcdbg
  help igcdbg
end
document igcdbg
The commands that igcdbg adds to GDB. "help NAME" says more about each.

  pp [EXPRESSION]     print a Python expression, or all local variables
  why EXPRESSION      show who wrote a variable or an element, and from what
  work-item ID        go to a work item
  lanes EXPRESSION    print it for all lanes of this hardware thread
  print-array ARRAY   print an array by its shape
  launch-end          run to the end of the launch, and stop there
  gpu-registers       the GPU's registers
  gpu-disassemble     the GPU's code, with its source
  history-limit MIB   the memory that reverse execution may take

print, display, watch, set var, dprintf and conditions take Python too, as in
"break 12 if a[i, 0] < 0 and not done".

Each thread is a work item. Any expression or condition can use global_id,
local_id and group_id, which have the fields x, y and z, and lane.
end

define pp
  igcdbg-begin
  while $igcdbg_word < 0d$argc
    eval "monitor word $arg%d", $igcdbg_word++
  end
  igcdbg-ask pp
end
document pp
Print a Python expression as NumPy does, or with none every local variable.
Usage: pp [EXPRESSION]
For example: pp a[i, -1], pp a[:2].T, pp np.abs(a - b).max()
end

define why
  igcdbg-begin
  while $igcdbg_word < 0d$argc
    eval "monitor word $arg%d", $igcdbg_word++
  end
  igcdbg-ask why
end
document why
Show which work item last wrote a variable or an element, and from which values.
Usage: why EXPRESSION
The expression is Python, as for pp, and names one number: why total,
why a[i, -1], why tile[r][c]. Each line gives a value and the source line that
wrote it. Below it, indented, come the values that it was made from.
Indices and most conditions are left out. Nothing in the session changes.
end

define in-python
  igcdbg-begin
  while $igcdbg_word < 0d$argc
    eval "monitor word $arg%d", $igcdbg_word++
  end
  igcdbg-ask in-python
end
document in-python
Run one of GDB's commands with a Python expression.
Usage: in-python COMMAND
igcdbg puts this before print, display, watch, set var, printf, dprintf, break
and condition. Write it yourself in .gdbinit, in an editor's console, and with
"set editing off".
end
# The macros that stand for Python expressions (debugger/gdb/bindings.h) go through this one. While
# they are unbound, they need no variables. An error would leave them so, and therefore each request
# and each motion binds them.
define igcdbg-bind
  macro define igcdbg_bound(igcdbg_value) igcdbg_value
end
define igcdbg-unbind
  macro define igcdbg_bound(igcdbg_value) 1
end
igcdbg-bind

define launch-end
  dont-repeat
  igcdbg-begin
  igcdbg-ask launch-end
end
document launch-end
Run to the end of the launch, and stop while its history is still there.
Usage: launch-end
Breakpoints and watchpoints are passed. Between launches, or before "run", it
stops at the end of the next launch that has debug information.
end

define work-item
  igcdbg-begin
  while $igcdbg_word < 0d$argc
    eval "monitor word $arg%d", $igcdbg_word++
  end
  igcdbg-ask work-item
end
document work-item
Go to a work item by its global id.
Usage: work-item [X [Y [Z]]]
One that is in flight is selected. For any other, the launch runs on, or goes
back, until that work item is where you are now; breakpoints are passed.
With no id, it says which work item is selected.
end

define lanes
  igcdbg-begin
  while $igcdbg_word < 0d$argc
    eval "monitor word $arg%d", $igcdbg_word++
  end
  igcdbg-ask lanes
end
document lanes
Print an expression for all lanes of the selected hardware thread.
Usage: lanes [/FORMAT] EXPRESSION
end

define print-array
  igcdbg-begin
  while $igcdbg_word < 0d$argc
    eval "monitor word $arg%d", $igcdbg_word++
  end
  igcdbg-ask array
end
document print-array
Print an array by its shape and strides.
Usage: print-array ARRAY
       print-array POINTER SIZE...
Of more than 1000 elements, only the edges are shown.
end

define gpu-registers
  igcdbg-begin
  while $igcdbg_word < 0d$argc
    eval "monitor word $arg%d", $igcdbg_word++
  end
  igcdbg-ask registers
end
document gpu-registers
Show the GPU's registers, as the selected frame has them.
Usage: gpu-registers [REGISTER[:TYPE]]...
A register is as r41, f0, a0 or acc0. A type is b, w, d or q, any of those
after u, or hf, f or df. With none, the register is shown in hexadecimal.
end

define gpu-disassemble
  igcdbg-begin
  while $igcdbg_word < 0d$argc
    eval "monitor word $arg%d", $igcdbg_word++
  end
  igcdbg-ask line-code
end
document gpu-disassemble
Show the GPU's code for the current line, or for a function, with its source.
Usage: gpu-disassemble [FUNCTION]
end

define history-limit
  igcdbg-begin
  while $igcdbg_word < 0d$argc
    eval "monitor word $arg%d", $igcdbg_word++
  end
  igcdbg-ask history-limit
end
document history-limit
Set or show how much memory the history of a launch may take.
Usage: history-limit [MIB]
Reverse execution needs that history. Past the limit its oldest part is lost.
end

# GDB's own would show x86, or would take the stand-in for the program away.
define disassemble
  igcdbg-begin
  while $igcdbg_word < 0d$argc
    eval "monitor word $arg%d", $igcdbg_word++
  end
  igcdbg-ask function-code
end
document disassemble
Show the GPU's code for the current function, or a named one, with its source.
Usage: disassemble [FUNCTION | ADDRESS | START,END | START,+LENGTH]
end

define info registers
  igcdbg-begin
  while $igcdbg_word < 0d$argc
    eval "monitor word $arg%d", $igcdbg_word++
  end
  igcdbg-ask registers
end
document info registers
Show the GPU's registers; see "help gpu-registers".
end

define file
  igcdbg-begin
  while $igcdbg_word < 0d$argc
    eval "monitor word $arg%d", $igcdbg_word++
  end
  igcdbg-ask file
end
document file
Name the program that "run" starts.
Usage: file PROGRAM
end

define start
  igcdbg-begin
  while $igcdbg_word < 0d$argc
    eval "monitor word $arg%d", $igcdbg_word++
  end
  igcdbg-ask start
end
document start
Run the program, and stop in the first kernel that has debug information.
Usage: start [ARGUMENTS]
end

# debugger/gdb/hooks.c makes hooks of the commands whose names begin with "igcdbg-hook".
define igcdbg-hookpost-define
  igcdbg-begin
  igcdbg-ask hooks
end
define igcdbg-hookpost-x
  if !$_isvoid($_)
    igcdbg-begin
    eval "monitor word %lx", (long) $_
    igcdbg-ask examined
  end
end
define hook-record
  echo Every launch is recorded already: reverse-step and the others need no 'record'.\n
end
define record hook-full
  hook-record
end

# The remote protocol cannot tell the user's step from GDB's own step off a breakpoint, so these
# hooks tell the stub.
define igcdbg-command
  igcdbg-bind
  if $_thread != 0
    eval "monitor command $arg0 %lx", (long) $r11
  end
end
define igcdbg-hook-step
  igcdbg-command step
end
define igcdbg-hook-next
  igcdbg-command step
end
define igcdbg-hook-finish
  igcdbg-begin
  igcdbg-ask finish
  igcdbg-command step
end
define igcdbg-hook-until
  igcdbg-command step
end
define igcdbg-hook-advance
  igcdbg-command step
end
define igcdbg-hook-stepi
  igcdbg-command stepi
end
define igcdbg-hook-nexti
  igcdbg-command stepi
end
define igcdbg-hook-continue
  igcdbg-command continue
end
define igcdbg-hook-watch
  igcdbg-ask watch
end
define igcdbg-hook-rwatch
  igcdbg-ask watch
end
define igcdbg-hook-awatch
  igcdbg-ask watch
end
define igcdbg-describe-breakpoint
  info frame
  info breakpoints $bpnum
end
define igcdbg-hookpost-watch
  igcdbg-ask watched
end
define igcdbg-hookpost-rwatch
  igcdbg-ask watched
end
define igcdbg-hookpost-awatch
  igcdbg-ask watched
end
define igcdbg-hookpost-enable
  igcdbg-ask enabled
end
define igcdbg-hookpost-disable
  monitor disabled
end
define igcdbg-hookpost-backtrace
  monitor host-frames
  printf "%s", (char *) 0x180000000
end
define igcdbg-hookpost-condition
  igcdbg-begin
  igcdbg-ask conditioned
end
define igcdbg-hookpost-dprintf
  igcdbg-hookpost-condition
end
define igcdbg-anchor
  igcdbg-unbind
  with confirm off -- add-symbol-file $arg0
  with confirm off -- remove-symbol-file -a 0x100002000
  igcdbg-bind
end
define igcdbg-hook-stop
  if $_thread != 0
    monitor stop
    printf "%s", (char *) 0x180000000
    if *(char *) 0x188000000
      eval "%s", (char *) 0x188000000
      echo \n
    end
  else
    igcdbg-make-pending
    igcdbg-ask end
  end
end

# When a JIT object goes away, GDB disables the breakpoints in it, with an error. Those in a file
# that the user removes become pending instead. So a file that covers all kernels is removed
# whenever a run has ended.
define igcdbg-cover
  eval "pipe with confirm off -- add-symbol-file /proc/%d/fd/%d/.cover | cat >/dev/null", $igcdbg_process, $igcdbg_folder
end
define igcdbg-make-pending
  with confirm off -- remove-symbol-file -a 0xfffffff0
  igcdbg-cover
end
define igcdbg-hookpost-kill
  igcdbg-make-pending
end
define igcdbg-hook-run
  if $_thread != 0
    with confirm off -- kill
  end
  igcdbg-ask run
end
igcdbg-cover
eval "set confirm %d", $igcdbg_confirm

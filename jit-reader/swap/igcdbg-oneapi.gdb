# For your own gdb-oneapi session: "source" this file, then see "help igcdbg-repair".
#
# Nothing may be assigned until the reader is loaded: that takes the frame's id, which IGC's
# call-frame information may not yield.
if $_isvoid($igcdbg_is_sourced)
  # igcdbg-swap makes a folder that is named after GDB's process id. Only an exit status comes back
  # from a shell, so that id comes a byte at a time: the arguments are a shift and the part so far.
  define igcdbg-start
    if $arg0 < 0
      source /tmp/igcdbg-gdb-$arg1/commands
      jit-reader-load /tmp/igcdbg-gdb-$arg1/home/igcdbg-reader.so
      set $igcdbg_is_sourced = 1
    else
      pipe echo | cat >/dev/null; exit $((PPID >> $arg0 & 255))
      eval "igcdbg-start %d %d", $arg0 - 8, $arg1 * 256 + $_shell_exitcode
    end
  end

  # A command file cannot ask where it is, but it is among GDB's open files.
  pipe echo | cat >/dev/null; for f in /proc/$PPID/fd/*; do f=$(readlink "$f"); case $f in */igcdbg-oneapi.gdb) exec "${f%/*}/igcdbg-swap" start;; esac; done; echo "igcdbg: source igcdbg-oneapi.gdb where it is installed" >&2; exit 2
  if $_shell_exitcode == 0
    igcdbg-start 16 0
  end
end

/* A process has the kernel's vDSO, at the address in its auxiliary vector. A GPU does not. */
#include <elf.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "igc-dump/elf-file.h"
#include "jit-reader/reader.h"

static FILE *open_file(const char *process, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "%s/%s", process, name);
    return fopen(path, "re");
}

static bool is_traced(const char *process)
{
    static const char label[] = "TracerPid:";
    FILE *stream = open_file(process, "status");
    bool found = false;
    for (char line[256]; stream && !found && fgets(line, sizeof line, stream);)
        found = text_starts_with(line, label) && strtol(line + strlen(label), NULL, 10) == getpid();
    if (stream)
        fclose(stream);
    return found;
}

static bool has_vdso_of(const char *process, gdb_target_read *read)
{
    FILE *stream = open_file(process, "auxv");
    uint8_t header[64];
    bool found = false;
    for (Elf64_auxv_t entry; stream && !found && fread(&entry, sizeof entry, 1, stream);)
        found = entry.a_type == AT_SYSINFO_EHDR &&
                read(entry.a_un.a_val, header, sizeof header) == GDB_SUCCESS &&
                elf_identify(header, sizeof header).machine == EM_X86_64;
    if (stream)
        fclose(stream);
    return found;
}

bool native_is_target(gdb_target_read *read)
{
    glob_t processes;
    if (glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &processes) != 0)
        return false;
    bool found = false;
    for (size_t i = 0; i < processes.gl_pathc && !found; i++)
        found = is_traced(processes.gl_pathv[i]) && has_vdso_of(processes.gl_pathv[i], read);
    globfree(&processes);
    return found;
}

# Lists what Level Zero's *_ddi.h headers declare, as calls of the macros that tables.c defines.
# A function has a type such as ze_pfnKernelCreate_t. The function that fills a table of them comes
# right after that table's struct.

function name_of(type) {
    sub(/_pfn/, "", type)
    sub(/_t$/, "", type)
    return type
}

/^typedef .*ZE_APICALL \*ze[a-z]?_pfn/ && !/ProcAddrTable/ {
    match($0, /ze[a-z]?_pfn[A-Za-z0-9]*_t/)
    macro = $2 == "ze_result_t" ? "FUNCTION" : "HANDLE_FUNCTION"
    print macro "(" name_of(substr($0, RSTART, RLENGTH)) ")"
}

/^typedef struct/ { members = "" }

$1 ~ /^ze[a-z]?_pfn/ { members = members ", " name_of($1) }

/^ze[a-z]?Get[A-Za-z0-9]*ProcAddrTable\(/ {
    sub(/\(.*/, "")
    print "TABLE(" $0 members ")"
}

AC_INIT([igcdbg], [0.1.0])
AC_CONFIG_SRCDIR([cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
: "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

PKG_CHECK_MODULES([ELF], [libelf])
PKG_CHECK_MODULES([YAML], [yaml-0.1])
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([MPACK], [mpack])
PKG_CHECK_MODULES([ARCHIVE], [libarchive liblz4 libzstd])

dnl libdwarf 20210528 has no pkg-config file; 0.x and 2.x have one.
PKG_CHECK_MODULES([DWARF], [libdwarf], [],
  [AC_CHECK_HEADER([libdwarf/libdwarf.h],
     [DWARF_CFLAGS=-I/usr/include/libdwarf DWARF_LIBS=-ldwarf],
     [AC_MSG_ERROR([libdwarf is missing (Debian: libdwarf-dev)])])])

AC_CHECK_LIB([iberty], [cplus_demangle_v3_callback], [AC_SUBST([DEMANGLE_LIBS], [-liberty])],
  [AC_MSG_ERROR([libiberty is missing (Debian: libiberty-dev)])])
AC_CHECK_HEADERS([libiberty/demangle.h])

AC_CHECK_HEADER([spirv/unified1/spirv.h], [],
  [AC_MSG_ERROR([spirv/unified1/spirv.h is missing (Debian: spirv-headers)])])

AC_CHECK_HEADER([gdb/jit-reader.h], [],
  [AC_MSG_ERROR([gdb/jit-reader.h is missing (Debian: gdb)])])

AC_ARG_ENABLE([emulator],
  [AS_HELP_STRING([--enable-emulator],
     [require the emulator (default: build it if its libraries are there)])],
  [], [enable_emulator=auto])
missing=
AS_IF([test "$enable_emulator" != no],
  [AC_CHECK_LIB([iga64], [kv_create], [AC_SUBST([IGA_LIBS], [-liga64])],
     [missing="$missing libiga64 (Debian: libigc-dev)"])
   AC_CHECK_HEADER([CL/cl_icd.h], [],
     [missing="$missing CL/cl_icd.h (Debian: opencl-headers)"],
     [#define CL_TARGET_OPENCL_VERSION 300])
   PKG_CHECK_MODULES([CACHE], [libmd libzstd], [],
     [missing="$missing libmd and libzstd (Debian: libmd-dev libzstd-dev)"])])
AS_IF([test "$enable_emulator" = no], [emulator="left out, as asked"],
      [test -z "$missing"],
      [emulator=yes
       AC_DEFINE([HAVE_EMULATOR], [1], [Define if kernels can be run.])],
      [test "$enable_emulator" = yes],
      [AC_MSG_ERROR([the emulator needs$missing])],
      [emulator="left out, with the commands that run kernels; it needs$missing"])
AM_CONDITIONAL([EMULATOR], [test "$emulator" = yes])

dnl Debian 12's headers are too old. The first place here is that of igcdbg-get-igc-2 --level-zero.
AC_ARG_WITH([level-zero],
  [AS_HELP_STRING([--with-level-zero@<:@=FOLDER@:>@],
     [require Level Zero; FOLDER has level_zero/ze_api.h (default: build it if that is found)])],
  [], [with_level_zero=auto])
AS_CASE([$XDG_DATA_HOME], [/*], [data_home=$XDG_DATA_HOME], [data_home=$HOME/.local/share])
level_zero="left out; it needs the headers of API 1.14 or later, which scripts/igcdbg-get-igc-2 --level-zero installs"
mkdir -p include && rm -f include/level_zero
AS_IF([test "$with_level_zero" = no], [level_zero="left out, as asked"],
      [test "$emulator" != yes], [level_zero="left out, with the emulator"],
      [for folder in "$data_home/igcdbg/level-zero/include" /usr/local/include /usr/include; do
         AS_CASE([$with_level_zero], [yes|auto], [], [folder=$with_level_zero])
         AS_IF([grep -qs ZE_API_VERSION_1_14 "$folder/level_zero/ze_api.h"],
           [ln -s "$(cd "$folder" && pwd)/level_zero" include/level_zero && level_zero=yes
            break])
       done
       AS_IF([test "$level_zero" != yes && test "$with_level_zero" != auto],
         [AC_MSG_ERROR([Level Zero would be $level_zero])])])
AM_CONDITIONAL([LEVEL_ZERO], [test "$level_zero" = yes])

dnl Without cmocka only "make check" fails.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [CMOCKA_LIBS=-lcmocka])

AC_ARG_ENABLE([werror],
  [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR_CFLAGS], [-Werror])])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
  [AC_SUBST([SANITIZER_CFLAGS],
     ["-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])])

dnl Clang, unlike GCC, does not define the macro that makes arenas visible to ASan.
AC_ARG_ENABLE([fuzzers],
  [AS_HELP_STRING([--enable-fuzzers], [instrument all for libFuzzer; needs CC=clang])])
AS_IF([test "$enable_fuzzers" = yes],
  [AC_SUBST([SANITIZER_CFLAGS],
     ["-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -D__SANITIZE_ADDRESS__"])])
AM_CONDITIONAL([FUZZERS], [test "$enable_fuzzers" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AC_MSG_NOTICE([emulator: $emulator])
AC_MSG_NOTICE([Level Zero: $level_zero])

AC_PREREQ([2.69])
AC_INIT([Muster], [0.1.0], [], [muster])
AC_CONFIG_SRCDIR([common/wire/muster.proto])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_RANLIB
AC_PROG_LN_S
AM_PROG_AR
AC_SYS_LARGEFILE

AC_CHECK_PROGS([PROTOC_C], [protoc-c protoc])
AS_IF([test -z "$PROTOC_C"], [AC_MSG_ERROR([protoc-c is missing; it comes with protobuf-c])])
AC_CHECK_HEADERS([uthash.h utlist.h], [], [AC_MSG_ERROR([uthash's headers are missing])])
AC_CHECK_FUNC([closefrom], [], [AC_MSG_ERROR([the C library has no closefrom(); glibc has it from 2.34])])

PKG_CHECK_MODULES([WIRE], [libevent_core >= 2.1 libevent_openssl openssl >= 3.0 munge libprotobuf-c >= 1.3])
# At each start libcrypto looks up thousands of its own symbols, in every library that is named before it.
WIRE_LIBS="-lcrypto -lssl $WIRE_LIBS"
PKG_CHECK_MODULES([HTTP], [libevent_extra >= 2.1])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.24])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11])
PKG_CHECK_MODULES([LUA], [lua5.4], [], [PKG_CHECK_MODULES([LUA], [lua >= 5.4 lua < 5.5])])
PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_ARG_WITH([pmix], [AS_HELP_STRING([--without-pmix], [leave out srun --mpi=pmix @<:@default: built if libpmix is there@:>@])])
have_pmix=no
AS_IF([test "$with_pmix" != no], [PKG_CHECK_MODULES([PMIX], [pmix >= 4.2], [have_pmix=yes], [
    AS_IF([test -n "$with_pmix"], [AC_MSG_ERROR([libpmix 4.2 or later is missing; PKG_CONFIG_PATH tells where it is])])
    AC_MSG_WARN([libpmix 4.2 or later is missing, so srun --mpi=pmix is left out])])])
AM_CONDITIONAL([HAVE_PMIX], [test "$have_pmix" = yes])
AS_IF([test "$have_pmix" = yes], [AC_DEFINE([HAVE_PMIX], [1], [Whether muster-pmix is built])])
dnl Its headers do not pass our warnings.
PMIX_CFLAGS=$(echo " $PMIX_CFLAGS" | sed 's/ -I/ -isystem /g')

AC_ARG_VAR([E2E], [the files of testsuite/e2e to which make check is cut down, as in 'personal site'])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

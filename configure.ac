AC_INIT([kernrank], [0.1.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([.autotools])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_AWK
AC_PATH_PROG([PYTHON], [python3], [false])
AC_SEARCH_LIBS([sqrt], [m])
AC_SEARCH_LIBS([dlopen], [dl])

PKG_CHECK_MODULES([JANSSON], [jansson >= 2.10], [],
    [AC_MSG_ERROR([jansson is missing; install libjansson-dev, or run ./setup build])])
PKG_CHECK_MODULES([ZLIB], [zlib], [],
    [AC_MSG_ERROR([zlib is missing; install zlib1g-dev, or run ./setup build])])
PKG_CHECK_MODULES([CURSES], [ncursesw], [],
    [AC_MSG_ERROR([ncursesw is missing; install libncurses-dev, or run ./setup build])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [],
    [AC_MSG_WARN([cmocka is missing, so make check will not build; install libcmocka-dev])])
dnl ncurses asks for feature macros that _GNU_SOURCE already covers.
CURSES_CFLAGS=`echo " $CURSES_CFLAGS" | sed 's/ -D_[[A-Z]]*_SOURCE[[=0-9]]*//g'`

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNINGS="-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes"
WARNINGS="$WARNINGS -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wredundant-decls"
WARNINGS="$WARNINGS -Wno-missing-field-initializers"
AS_IF([test "x$enable_werror" = xyes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@],
        [use the CUDA toolkit under DIR; "cuda", in the build folder, is also installed;
         --without-cuda builds the CPU device alone])],
    [], [with_cuda=auto])

dnl kernrank_find FILE FOLDER...: prints the first of the folders under $root that holds FILE.
kernrank_find() {
    file=$1
    shift
    for folder; do
        for path in "$root"/$folder; do
            test -f "$path/$file" && { echo "$path"; return 0; }
        done
    done
    return 1
}

have_cuda=no
cuda_lacks="cuda_runtime_api.h"
dnl The program keeps these paths and runs from anywhere, so they must be absolute, except that of
dnl its own toolkit, which it finds from where it is.
AS_CASE([$with_cuda],
    [no], [cuda_roots=],
    [auto|yes], [nvcc_root=`command -v nvcc 2>/dev/null | sed 's|/bin/nvcc$||'`
                 cuda_roots="$CUDA_HOME $CUDA_PATH /usr/local/cuda $nvcc_root $CONDA_PREFIX /opt/cuda /usr"],
    [/*|cuda], [cuda_roots=$with_cuda],
    [cuda_roots=`pwd`/$with_cuda])
AC_MSG_CHECKING([for the CUDA toolkit])
for root in $cuda_roots; do
    CUDA_CPPFLAGS= CUDA_LDFLAGS= missing=
    for header in cuda_runtime_api.h cublasLt.h nvrtc.h cupti.h; do
        found=`kernrank_find $header include 'targets/*/include' extras/CUPTI/include` ||
            { missing=$header; break; }
        test $header = cuda_runtime_api.h && cuda_include=$found
        AS_CASE(["$CUDA_CPPFLAGS /usr/include "], [*" $found "*], [],
            [CUDA_CPPFLAGS="$CUDA_CPPFLAGS -isystem $found"])
    done
    test "$missing" = cuda_runtime_api.h && continue
    for library in cudart cublas cublasLt nvrtc cupti; do
        found=`kernrank_find lib$library.so lib64 'targets/*/lib' 'lib/*-linux-gnu' lib extras/CUPTI/lib64` ||
            { missing=${missing:-lib$library.so}; break; }
        AS_CASE(["$CUDA_LDFLAGS"], [*"-L$found "*], [],
            [CUDA_LDFLAGS="$CUDA_LDFLAGS -L$found -Wl,-rpath,$found"])
    done
    test -z "$missing" && { have_cuda=$root; break; }
    cuda_lacks="$missing under $root"
done
AC_MSG_RESULT([$have_cuda])

AS_IF([test "$have_cuda" != no], [
    saved_cppflags=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS"
    AC_CHECK_DECL([cudaLibraryLoadData], [],
        [cuda_lacks="a toolkit of 12.8 or later (the one under $have_cuda is older)" have_cuda=no],
        [#include <cuda_runtime_api.h>])
    AC_CHECK_HEADER([cupti_range_profiler.h], [have_range_profiler=yes], [], [/**/])
    CPPFLAGS=$saved_cppflags])

AS_IF([test "$have_cuda" != no], [
    AC_DEFINE([HAVE_CUDA], [1], [Define to build the CUDA device.])
    AS_IF([test "$have_cuda" = cuda], [
        CUDA_CPPFLAGS='-isystem "$(abs_builddir)/cuda/include"'
        CUDA_LDFLAGS='-Lcuda/lib $(OWN_TOOLKIT_PATHS)'])
    AC_DEFINE_UNQUOTED([CUDA_INCLUDE_DIR], ["$cuda_include"], [Where users' kernels find CUDA's headers.])
    AC_DEFINE_UNQUOTED([CUDA_BIN_DIR], ["$have_cuda/bin"], [Where nvcc is looked for before the PATH.])
    dnl NVRTC opens libnvrtc-builtins itself, which an RPATH reaches and a RUNPATH does not.
    CUDA_LDFLAGS="$CUDA_LDFLAGS -Wl,--disable-new-dtags"],
    [CUDA_CPPFLAGS= CUDA_LDFLAGS=
     AS_CASE([$with_cuda], [auto|no], [], [AC_MSG_ERROR([CUDA was asked for, but there is no $cuda_lacks])])])
AC_SUBST([CUDA_CPPFLAGS])
AC_SUBST([CUDA_LDFLAGS])
AM_CONDITIONAL([HAVE_CUDA], [test "$have_cuda" != no])
AM_CONDITIONAL([OWN_TOOLKIT], [test "$have_cuda" = cuda])
AM_CONDITIONAL([HAVE_RANGE_PROFILER], [test "$have_range_profiler" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test "$have_cuda" = no && test "$with_cuda" != no], [AC_MSG_NOTICE([
Building the CPU device alone: found no $cuda_lacks.
To rank on a GPU, install the CUDA toolkit, 12.8 or later, with cuBLAS, CUPTI and NVRTC
(https://developer.nvidia.com/cuda-downloads), and configure again. If it is in an unusual
place, name that with --with-cuda=DIR. Where there is a driver, ./setup can fetch NVIDIA's
wheels in its place.])])

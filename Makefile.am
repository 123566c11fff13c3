# One non-recursive makefile. Each part lists its own files and tests in a build.am.

FOLDERS = -DBINDIR='"$(bindir)"' -DPKGDATADIR='"$(pkgdatadir)"' -DPKGLIBDIR='"$(pkglibdir)"' \
	-DLIBDIR='"$(libdir)"' -DBUILD_FOLDER='"$(abs_builddir)"' -DSOURCE_FOLDER='"$(abs_srcdir)"'
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir) $(FOLDERS) \
	$(JANSSON_CFLAGS) $(ZLIB_CFLAGS) $(CURSES_CFLAGS) $(CMOCKA_CFLAGS) $(CUDA_CPPFLAGS)
# Each operation keeps a struct of its own in the bytes of struct problem and struct maths.
AM_CFLAGS = -std=c11 -fno-strict-aliasing -pthread $(WARNINGS)
AM_LDFLAGS = -pthread
ARFLAGS = cr
# Without libtool, a shared object is built as a program.
SHARED_COMPILE = $(AM_CFLAGS) -fPIC -fvisibility=hidden
SHARED_LINK = $(AM_LDFLAGS) -shared

# libcore is everything below the front ends that needs no CUDA; libfront is ui/ and src/cli/.
noinst_LIBRARIES = libcore.a libfront.a
libcore_a_SOURCES =
# libkernrank takes the problem grammar from it.
libcore_a_CFLAGS = $(SHARED_COMPILE)
libfront_a_SOURCES =
EMBEDDED =
OPERATIONS =
LIBRARY_PROVIDERS =
EXTRA_DIST = setup docs
dist_doc_DATA = README.md
CLEANFILES =
dist_man_MANS =
check_PROGRAMS =
UNIT_TESTS =
SCRIPT_TESTS =

# The run-time library of C++ demangles the names of kernels, and comes with every compiler.
DEMANGLER_LIBS = -l:libstdc++.so.6
FRONT_LIBS = libfront.a libcore.a $(CURSES_LIBS) $(JANSSON_LIBS) $(ZLIB_LIBS) $(DEMANGLER_LIBS)
LDADD = libcore.a $(JANSSON_LIBS) $(ZLIB_LIBS) $(DEMANGLER_LIBS) $(CMOCKA_LIBS)

bin_PROGRAMS = kernrank
kernrank_SOURCES = src/cli/main.c
if HAVE_CUDA
noinst_LIBRARIES += libgpu.a
libgpu_a_SOURCES =
nodist_libgpu_a_SOURCES =
# libcore calls the gpus_ functions of libgpu, which in turn builds on it.
kernrank_LDADD = libfront.a libcore.a libgpu.a libcore.a $(CURSES_LIBS) $(JANSSON_LIBS) \
	$(ZLIB_LIBS) $(DEMANGLER_LIBS) -lcupti -lnvrtc -lcudart
kernrank_LDFLAGS = $(AM_LDFLAGS) $(CUDA_LDFLAGS)
else
kernrank_LDADD = $(FRONT_LIBS)
endif

include src/base/build.am
include src/problem/build.am
include src/kernel/build.am
include src/runtime/build.am
include src/trace/build.am
include src/device/build.am
include src/device/cuda/build.am
include src/operations/build.am
include src/results/build.am
include src/dispatch/build.am
include src/formats/build.am
include src/import/build.am
include src/engine/build.am
include src/preload/build.am
include src/top/build.am
include src/export/build.am
include src/api/build.am
include src/cli/build.am
include src/python/build.am
include ui/build.am
include profiles/build.am
include tests/build.am
include tests/operations/build.am
include tests/preload/build.am

# Kernel sources, and the headers they include, are compiled at run time from the program's copy.
nodist_libcore_a_SOURCES = embedded_sources.c
embedded_sources.c: $(EMBEDDED) src/kernel/embed.sh Makefile
	$(AM_V_GEN)sh $(srcdir)/src/kernel/embed.sh $(srcdir) $(EMBEDDED) > $@.tmp && mv $@.tmp $@
CLEANFILES += embedded_sources.c
EXTRA_DIST += $(EMBEDDED) src/kernel/embed.sh $(SCRIPT_TESTS)

# Each operation's build.am adds it to OPERATIONS, and its providers to LIBRARY_PROVIDERS.
LIST = sh $(srcdir)/src/operations/list.sh
nodist_libcore_a_SOURCES += operation_list.c
operation_list.c: src/operations/list.sh Makefile
	$(AM_V_GEN)$(LIST) operation operations $(OPERATIONS) > $@.tmp && mv $@.tmp $@
if HAVE_CUDA
nodist_libgpu_a_SOURCES += provider_list.c
endif
provider_list.c: src/operations/list.sh Makefile
	$(AM_V_GEN)$(LIST) provider library_providers $(LIBRARY_PROVIDERS) > $@.tmp && mv $@.tmp $@
CLEANFILES += operation_list.c provider_list.c
EXTRA_DIST += src/operations/list.sh

# The folders are compiled in, and configuring again may change them.
KNOWS_FOLDERS = src/base/libcore_a-installed.$(OBJEXT)
$(KNOWS_FOLDERS): Makefile

# Headers need no listing: the compiler reports who includes them, and a release takes them all.
dist-hook:
	folder=$$(cd '$(distdir)' && pwd) && cd $(srcdir) && \
		find src ui -name '*.h' -exec cp -f --parents -t "$$folder" {} +

# A toolkit in the build folder is installed too. Programs and libraries look for it from where
# they are: in the build, in $(bindir) and in $(libdir).
if OWN_TOOLKIT
way_between = $(shell realpath -ms --relative-to='$(1)' '$(2)')
OWN_TOOLKIT_PATHS = $(foreach way,$(call way_between,$(@D),.) \
	$(call way_between,$(bindir),$(pkglibdir)) $(PACKAGE),-Wl,-rpath,'$$ORIGIN/$(way)/cuda/lib')
UNINSTALL_TOOLKIT = rm -rf '$(DESTDIR)$(pkglibdir)/cuda'
install-exec-local:
	$(UNINSTALL_TOOLKIT)
	$(MKDIR_P) '$(DESTDIR)$(pkglibdir)'
	cp -RP cuda '$(DESTDIR)$(pkglibdir)'
	chmod -R a+rX '$(DESTDIR)$(pkglibdir)/cuda'
endif

# Every page and picture of docs/ is installed, where the README's links lead.
install-data-local: install-python
	$(MKDIR_P) '$(DESTDIR)$(docdir)/docs'
	$(INSTALL_DATA) $(srcdir)/docs/* '$(DESTDIR)$(docdir)/docs'
	$(INSTALL_LINKS)
uninstall-local: uninstall-python
	$(UNINSTALL_LINKS)
	$(UNINSTALL_TOOLKIT)
	for page in $(srcdir)/docs/*; do rm -f '$(DESTDIR)$(docdir)/docs'/"$${page##*/}"; done

# Our own folders go too, unless someone has put files in them.
uninstall-hook:
	for folder in '$(DESTDIR)$(pkgdatadir)' '$(DESTDIR)$(pkglibdir)' '$(DESTDIR)$(docdir)'; do \
		test ! -d "$$folder" || find "$$folder" -type d -empty -delete || exit; done

check_PROGRAMS += $(UNIT_TESTS)
TESTS = $(SCRIPT_TESTS) $(UNIT_TESTS)
TEST_EXTENSIONS = .py .sh
PY_LOG_COMPILER = $(PYTHON) -B
SH_LOG_COMPILER = sh
AM_TESTS_ENVIRONMENT = $(PRELOAD_TESTS_ENVIRONMENT) export KERNRANK='$(abs_builddir)/kernrank' \
	KERNRANK_SCRIPTED='$(abs_builddir)/tests/kernrank-scripted' \
	KERNRANK_BUILD='$(abs_builddir)' KERNRANK_SOURCE='$(abs_srcdir)' \
	PYTHONPATH='$(abs_srcdir)/tests/support:$(abs_srcdir)/src/python';

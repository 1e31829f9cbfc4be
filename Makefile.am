# One build with no recursion. Each folder lists its own files in its Makemodule.am.

# Code that runs inside users' processes sees neither GLib nor Jansson.
GUEST_CPPFLAGS = -include config.h -I$(top_srcdir)/src -I$(top_srcdir)
GUEST_CFLAGS = $(AM_CFLAGS) -fPIC -fno-plt -fvisibility=hidden
GUEST_LINK_FLAGS = -shared -Wl,-z,defs -Wl,-z,nodelete -Wl,--as-needed

AM_CPPFLAGS = $(GUEST_CPPFLAGS) $(GLIB_CFLAGS:-I%=-isystem %) $(JANSSON_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread $(CHECK_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

# libzevk.a is the program but for its commands; libguest.a is what it shares with guest code.
noinst_LIBRARIES = libzevk.a libguest.a
libzevk_a_SOURCES =
libguest_a_SOURCES =
libguest_a_CPPFLAGS = $(GUEST_CPPFLAGS)
libguest_a_CFLAGS = $(GUEST_CFLAGS)
LDADD = libzevk.a libguest.a $(ZE_LIBS) $(OPENCL_LIBS) $(SHADERC_LIBS) $(SQLITE_LIBS) \
	$(ZLIB_LIBS) $(JANSSON_LIBS) $(GLIB_LIBS) -ldl -lm

# zevk finds its modules and jobs beside itself, in the build folder and once installed alike.
pkglibexec_PROGRAMS = zevk
zevk_SOURCES =
homedir = $(pkglibexecdir)
home_DATA =

check_PROGRAMS =
check_LIBRARIES =
EXTRA_PROGRAMS =
TESTS =
BUILT_SOURCES =
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST = bootstrap README.md NEWS
UNINSTALL_FOLDERS =
AM_DISTCHECK_CONFIGURE_FLAGS = $(PREFIX_OPTIONS) PKG_CONFIG='$(PKG_CONFIG)'

include src/base/Makemodule.am
include src/cli/Makemodule.am
include src/counters/Makemodule.am
include src/device/Makemodule.am
include src/expr/Makemodule.am
include src/job/Makemodule.am
include src/job/builtin/Makemodule.am
include src/measure/Makemodule.am
include src/model/Makemodule.am
include src/profile/Makemodule.am
include src/record/Makemodule.am
include src/report/Makemodule.am
include src/tune/Makemodule.am
include ze/Makemodule.am
include ze/bridge/Makemodule.am
include ze/counters/Makemodule.am
include ze/trace/Makemodule.am
include vk/Makemodule.am
include vk/counters/Makemodule.am
include vk/layer/Makemodule.am
include tests/Makemodule.am
include doc/Makemodule.am

install-exec-hook:
	$(MKDIR_P) '$(DESTDIR)$(bindir)'
	$(LN_S) -fr '$(DESTDIR)$(pkglibexecdir)/zevk' '$(DESTDIR)$(bindir)/zevk'

uninstall-hook:
	rm -rf '$(DESTDIR)$(bindir)/zevk' $(UNINSTALL_FOLDERS)

# For linters: the flags that every source file compiles with.
print-flags:
	@echo $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(LIBDRM_CPPFLAGS) $(CPPFLAGS) $(MPI_CFLAGS) -std=gnu11
.PHONY: print-flags

# Short cuts. The build itself is CMake's.
#
#   make            build, in build/
#   make demo       build an example with mpicc and run it with mpirun
#   make test       run the tests
#   make test-arm64 build for ARM64, and run the quick tests under qemu
#   make bench      time Sluice beside Open MPI, MPICH and Intel MPI, on ROWS if given
#   make install    install in PREFIX
#   make deb        make a Debian package, in build/
#   make archive    make an archive for hosts with glibc 2.28 or later, in build/
#   make lint       run the linters, on FILES if given
#   make docs       bring the tables in docs/settings.md and docs/flags.md up to date

BUILD ?= build
PREFIX = /opt/sluice
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
ROUNDS ?= 3
CORES ?= near

BUILD_PACKAGES = gcc g++ gfortran libc6-dev cmake ninja-build pkgconf python3 libhwloc-dev \
                 libibverbs-dev libfabric-dev libucx-dev libdw-dev libinih-dev libjansson-dev \
                 libpmix-dev libsodium-dev
TEST_PACKAGES = groff-base libcmocka-dev iproute2 libslurm-dev meson nftables procps spin strace
TEST_PACKAGES += busybox-static cpio ibverbs-providers kmod qemu-system-x86 xz-utils
TEST_PACKAGES += autoconf dpkg-dev environment-modules gdb valgrind python3-mpi4py python3-numpy
CTEST = ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

.PHONY: all demo test test-arm64 bench install deb archive lint docs clean

all:
	@scripts/install-packages $(BUILD_PACKAGES) || echo 'Going on with what is installed.'
	cmake -S . -B $(BUILD) $(if $(wildcard $(BUILD)/CMakeCache.txt),,-G Ninja) $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS)

demo: all
	$(BUILD)/bin/mpicc -O2 examples/heat.c -o $(BUILD)/heat -lm
	$(BUILD)/bin/mpirun -n 4 $(BUILD)/heat

test: all
	@scripts/install-packages $(TEST_PACKAGES)
	cmake --build $(BUILD) --parallel $(JOBS) --target tests
	$(CTEST)
ifeq ($(shell unshare --net --mount true 2>/dev/null && echo allowed),allowed)
	tests/lab/hosts 3 $(CTEST) -C hosts -R '^hosts/'
else
	@echo 'Skipped the tests across hosts, which need the right to make namespaces (root).'
endif

ARM64 = $(abspath $(BUILD))/arm64
ARM64_PROGRAMS = coll/movement coll/reductions coll/same_bits comm/create \
                 datatype/exchange dynamic/spawn flow/incast io/representations p2p/sizes \
                 p2p/threads rma/exact_totals rma/synchronization world/memory
ARM64_UNITS = $(patsubst tests/%.c,%,$(wildcard tests/unit/*/*.c))
ARM64_TESTS = $(ARM64_UNITS) $(addprefix standard/,$(ARM64_PROGRAMS))

# qemu is unpacked, since installing it would make it the whole system's way to run ARM programs.
test-arm64:
	@scripts/install-packages g++-aarch64-linux-gnu cmake ninja-build pkgconf python3
	tests/lab/unpack qemu-user-static $(ARM64)
	scripts/arm64-sysroot $(ARM64)/sysroot $(filter %-dev,$(BUILD_PACKAGES)) libcmocka-dev libstdc++6
	cmake -S . -B $(ARM64)/build -G Ninja --toolchain cmake/arm64.cmake -DCMAKE_BUILD_TYPE=Debug \
	    -DCMAKE_SYSROOT=$(ARM64)/sysroot -DSLUICE_TEST_ABIS=standard $(CMAKE_FLAGS)
	cmake --build $(ARM64)/build --parallel $(JOBS) --target mpirun $(subst /,-,$(ARM64_TESTS))
	scripts/as-arm64 $(ARM64)/qemu-user-static/usr/bin/qemu-aarch64-static $(ARM64)/sysroot \
	    ctest --test-dir $(ARM64)/build --parallel $(JOBS) --output-on-failure --no-tests=error \
	    -R "^($$(echo $(ARM64_TESTS) | tr ' ' '|'))(/|$$)"

bench: all
	@scripts/install-packages iproute2
	bench/compare --prefix $(BUILD) --rounds $(ROUNDS) --cores $(CORES) \
	    --json $(BUILD)/$(CORES).json $(foreach rows,$(ROWS),'$(rows)')
	bench/plot $(BUILD)/$(CORES).json >$(BUILD)/bench.svg

# Only bash expands the tilde in PREFIX=~/sluice.
install: export DESTINATION = $(patsubst ~/%,$(HOME)/%,$(PREFIX))
install: all
	cmake --install $(BUILD) --prefix "$$DESTINATION"
	@echo "To use Sluice, put $$DESTINATION/bin first on PATH."

deb: all
	@scripts/install-packages dpkg-dev
	packaging/make-deb $(BUILD) $(BUILD)

archive:
	@scripts/install-packages $(BUILD_PACKAGES)
	JOBS=$(JOBS) packaging/make-archive $(BUILD)

lint: all
	BUILD=$(BUILD) .ci/lint $(FILES)

docs: all
	scripts/settings-page $(BUILD) >$(BUILD)/settings.md
	cp $(BUILD)/settings.md docs/settings.md
	scripts/flags-page $(BUILD) >$(BUILD)/flags.md
	cp $(BUILD)/flags.md docs/flags.md

clean:
	cmake --build $(BUILD) --target clean

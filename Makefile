# Short cuts. The build itself is CMake's.
#
#   make            build, in build/
#   make demo       build an example with mpicc and run it with mpirun
#   make test       run the tests
#   make bench      time Sluice beside Open MPI, MPICH and Intel MPI, on ROWS if given
#   make install    install in PREFIX
#   make deb        make a Debian package, in build/
#   make lint       run the linters, on FILES if given
#   make docs       bring the table in docs/settings.md up to date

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
TEST_PACKAGES += autoconf dpkg-dev gdb valgrind
CTEST = ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

.PHONY: all demo test bench install deb lint docs clean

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

lint: all
	BUILD=$(BUILD) .ci/lint $(FILES)

docs: all
	scripts/settings-page $(BUILD) >$(BUILD)/settings.md
	cp $(BUILD)/settings.md docs/settings.md

clean:
	cmake --build $(BUILD) --target clean

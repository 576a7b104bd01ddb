# A toolchain file for ARM64 Linux, with Debian's g++-aarch64-linux-gnu. The libraries come from
# -DCMAKE_SYSROOT=FOLDER, or else from the system's own packages for arm64.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${CMAKE_SYSROOT}")
set(ENV{PKG_CONFIG_LIBDIR}
    ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig)

# The system's own gfortran would make objects for the wrong processor.
find_program(SLUICE_GFORTRAN aarch64-linux-gnu-gfortran)
if(NOT SLUICE_GFORTRAN)
    set(SLUICE_WITH_FORTRAN OFF CACHE STRING "AUTO, ON or OFF")
endif()

#!/bin/bash
# An install builds Fortran in each style, by wrapper and by pkg-config.
source "$SOURCE/tests/tools/lib.bash"
built_with FORTRAN || skip 'built without gfortran'
[[ -z $SANITIZE ]] || skip 'the programs would need the sanitizers too'

cmake --install "$PREFIX" --prefix "$PWD/home" >/dev/null
PATH=$PWD/home/bin:$PATH

mpifort -std=f2018 -Wall -Werror -O2 "$SOURCE/examples/halo.f90" -o halo
expect_equal "$(mpirun -n 6 ./halo)" '3 x 2 tiles: 78.1% of the wave is left, as it should be'

# The optimiser must not assume that a buffer stays as it was, or that two modules' mpif.h differ.
cat >late.f90 <<'END'
module first
  include 'mpif.h'
end module
module second
  include 'mpif.h'
end module
subroutine both()
  use first
  use second
end subroutine
program late
  use STYLE
  integer, asynchronous :: got
  REQUEST :: request
  call MPI_Init(ierror)
  call MPI_Irecv(got, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request, ierror)
  got = 0
  call MPI_Send(7, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, ierror)
  call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
  if (got /= 7) error stop 'the message was missed'
  call MPI_Finalize(ierror)
end program
END
for style in mpi:integer 'mpi_f08:type(MPI_Request)'; do
    mpif90 -O3 -cpp "-DSTYLE=${style%:*}" "-DREQUEST=${style#*:}" late.f90 -o late
    expect_status 0 ./late
done

# Fixed form, and one call given buffers of two types.
cat >old.f <<'END'
      program old
      include 'mpif.h'
      call MPI_INIT(ierr)
      call MPI_BCAST(x, 1, MPI_REAL, 0, MPI_COMM_WORLD, ierr)
      call MPI_BCAST(i, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
      call MPI_COMM_SIZE(MPI_COMM_WORLD, n, ierr)
      print '(i0, 1x, i0)', MPI_VERSION, n
      call MPI_FINALIZE(ierr)
      end
END
expect_status 0 mpif77 -ffixed-line-length-132 -c old.f
expect_status 0 mpif77 old.f -o old
expect_equal "$(./old)" '5 1'

read -ra flags <<<"$(PKG_CONFIG_PATH=home/lib/pkgconfig pkg-config --cflags --libs mpi-fort)"
expect_status 0 gfortran -fallow-argument-mismatch old.f "${flags[@]}" -o by-pkg-config
expect_equal "$(./by-pkg-config)" '5 1'

# The standard names this library, these keywords, and a sentinel that c_loc takes.
cat >named.f90 <<'END'
use, intrinsic :: iso_c_binding
use mpi_f08
type(c_ptr) :: address
integer :: bytes
call MPI_Init()
call MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0)
call MPI_Buffer_detach(address, bytes)
if (.not. c_associated(address, c_loc(MPI_BUFFER_AUTOMATIC))) error stop 'another buffer'
call MPI_File_call_errhandler(fh=MPI_FILE_NULL, errorcode=MPI_ERR_IO)
call MPI_Finalize()
end
END
expect_status 0 gfortran -Ihome/include named.f90 -Lhome/lib -lmpifort_abi -lmpi_abi -o named
expect_status 0 mpirun -n 1 ./named

# Array sections in a GPU's memory, both as datatypes and as copies.
source "$SOURCE/tests/tools/lib.bash"
built_with FORTRAN || skip "the build has no Fortran"
[[ -z $SANITIZE ]] || skip "mpifort does not link the sanitizers"

cat >sections.f90 <<'END'
program sections
    use mpi_f08
    use iso_c_binding
    implicit none
    interface
        integer(c_int) function hipMalloc(address, bytes) bind(c, name='hipMalloc')
            import
            type(c_ptr) :: address
            integer(c_size_t), value :: bytes
        end function
    end interface
    type(c_ptr) :: address
    integer, pointer :: device(:)
    integer :: host(100), i

    call MPI_Init()
    if (hipMalloc(address, 400_c_size_t) /= 0) error stop 1
    call c_f_pointer(address, device, [100])
    host = [(i, i = 1, 100)]
    call MPI_Sendrecv(host, 100, MPI_INTEGER, 0, 0, device, 100, MPI_INTEGER, 0, 0, MPI_COMM_SELF, &
                      MPI_STATUS_IGNORE)
    call MPI_Allreduce(MPI_IN_PLACE, device(::2), 50, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    call MPI_Sendrecv(device(::3), 34, MPI_INTEGER, 0, 0, host, 34, MPI_INTEGER, 0, 0, &
                      MPI_COMM_SELF, MPI_STATUS_IGNORE)
    if (any(host(:34) /= [(i * (1 + mod(i, 2)), i = 1, 100, 3)])) error stop 2
    call MPI_Finalize()
end program
END
mpifort sections.f90 "-L$PROGRAMS/mock-hip" "-Wl,-rpath,$PROGRAMS/mock-hip" -lamdhip64 -o sections
expect_status 0 mpirun -n 2 ./sections

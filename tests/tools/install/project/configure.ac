# Probes as AX_MPI does: a wrapper on PATH, a call that links, and a header.
AC_INIT([size], [1])
AC_PROG_CC([mpicc])
AC_CHECK_LIB([mpi], [MPI_Init], [], [AC_MSG_FAILURE([no libmpi])])
AC_CHECK_HEADER([mpi.h], [], [AC_MSG_FAILURE([no mpi.h])], [/* Alone. */])
AC_PROG_CXX([mpic++])
AC_PROG_FC([mpif90])
AC_LANG([Fortran])
AC_LINK_IFELSE([AC_LANG_CALL([], [MPI_Init])], [], [AC_MSG_FAILURE([no MPI_Init in Fortran])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT

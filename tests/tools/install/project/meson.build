project('size', 'c', 'cpp', 'fortran')
foreach language, source : {'c': 'size.c', 'cpp': 'size.cpp', 'fortran': 'size.f90'}
  executable('in-' + language, source, dependencies: dependency('mpi', language: language))
endforeach

"""A recipe for Spack 1.0 or later, which builds the checkout that it lies in."""

# Spack's modules are there only when Spack loads this.
# mypy: disable-error-code="import, misc"

from pathlib import Path
from types import ModuleType

from spack.package import (
    EnvironmentModifications,
    LibraryList,
    Spec,
    depends_on,
    find_libraries,
    license,
    provides,
    variant,
    version,
)
from spack_repo.builtin.build_systems.cmake import CMakePackage

# Each optional network or launcher, and the package that has its headers.
PARTS = {"verbs": "rdma-core@32:", "fabric": "libfabric@1.9:", "ucx": "ucx@1.12:", "pmix": "pmix"}


class Sluice(CMakePackage):
    """An MPI 5.0 library for Linux, with its launcher and tools."""

    git = Path(__file__).resolve().parents[5].as_uri()

    license("MIT")
    version("main", branch="main")
    provides("mpi@:5.0")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.20:", type="build")
    depends_on("python@3.10:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("elfutils")
    depends_on("hwloc@2.1:")
    depends_on("jansson")
    depends_on("libinih")
    depends_on("libsodium")

    variant("fortran", default=True, description="Build mpifort and the modules, with gfortran")
    depends_on("fortran", type="build", when="+fortran")
    for part, package in PARTS.items():
        variant(part, default=True, description=f"Load {package.split('@')[0]} when a job needs it")
        depends_on(package, when=f"+{part}")

    def cmake_args(self) -> list[str]:
        arguments = [
            self.define_from_variant(f"SLUICE_WITH_{part.upper()}", part)
            for part in (*PARTS, "fortran")
        ]
        if self.spec.satisfies("+fortran"):
            arguments.append(self.define("SLUICE_GFORTRAN", self.compiler.fc))
        return arguments

    @property
    def libs(self) -> LibraryList:
        return find_libraries("libmpi_abi", root=self.prefix.lib)

    def setup_dependent_package(self, module: ModuleType, dependent_spec: Spec) -> None:
        for name in ("mpicc", "mpicxx"):
            setattr(self.spec, name, self.prefix.bin.join(name))
        if self.spec.satisfies("+fortran"):
            self.spec.mpifc = self.spec.mpif77 = self.prefix.bin.mpifort

    def setup_dependent_build_environment(
        self, env: EnvironmentModifications, dependent_spec: Spec
    ) -> None:
        """The wrappers run whichever compilers the dependent is built with."""
        for language in ("cc", "cxx", "fc"):
            if compiler := getattr(dependent_spec.package.module, f"spack_{language}", None):
                env.set(f"SLUICE_{language.upper()}", compiler)

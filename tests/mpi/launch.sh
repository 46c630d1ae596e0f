# shellcheck shell=sh
# Sourced by the tests that start real ranks. It keeps Open MPI on this machine, with messages in
# shared memory and its own control on loopback, for any user and on any number of cores.
if [ "${HAVE_MPI:?}" != yes ] || [ -z "${MPIRUN:-}" ]; then
    echo "SKIP: MPI was not found: install libopenmpi-dev and openmpi-bin."
    exit 77
fi
case $($MPIRUN --version 2>&1) in
*'(Open MPI) '[1-4].* | *'(OpenRTE) '*) export OMPI_MCA_plm=isolated ;;
*'(Open MPI) '*) export PRTE_MCA_if_include=lo ;;
*)
    echo "SKIP: $MPIRUN is not Open MPI's, so these tests cannot keep it off the network."
    exit 77
    ;;
esac
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=sm OMPI_MCA_oob_tcp_if_include=lo
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_odls_base_sigkill_timeout=0
# Containers often forbid reading another process's memory.
export OMPI_MCA_btl_vader_single_copy_mechanism=none
# These parts of hwloc look for displays and graphics cards.
export HWLOC_COMPONENTS=-gl,-opencl
# Open MPI leaks. The tests count Keel's own bytes instead.
export ASAN_OPTIONS="${ASAN_OPTIONS:-}:detect_leaks=0"

# on_ranks COUNT COMMAND...: a hang ends as a failure.
on_ranks() {
    TMPDIR=${scratch:?} $MPIRUN --oversubscribe --bind-to none --timeout 240 -np "$@" </dev/null
}

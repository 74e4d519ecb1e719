# shellcheck shell=bash
# For tests in a tree that is theirs alone. Those of a file follow each other on one cluster.
# shellcheck source=../e2e/cluster.bash
source "$BATS_TEST_DIRNAME/cluster.bash"

setup() {
  [[ $BATS_TEST_DIRNAME == /check ]] || { echo 'these change the host; run them through make check-deb' >&2; return 1; }
  cd /tmp || return
}
teardown() { [[ -n ${BATS_TEST_COMPLETED:-} ]] || tail -n 20 /var/log/muster*.log; }

install_packages() { DEBIAN_FRONTEND=noninteractive dpkg --install "${1:-/check/packages}"/*.deb; }

# configure_host [LINE...]: this host is the controller and the only node.
configure_host() {
  sed '/^NodeName=/d; /^PartitionName=/d' /usr/share/doc/muster-client/muster.conf.example >/etc/muster/muster.conf
  printf '%s\n' NodeName=head DefMemPerCPU=100 'PartitionName=main Nodes=ALL Default=YES' "$@" >>/etc/muster/muster.conf
}

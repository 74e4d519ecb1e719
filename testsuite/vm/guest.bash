# shellcheck shell=bash
# Boots a QEMU guest with Debian's kernel. These functions leave files in the current folder.

# shellcheck disable=SC2034 # for the callers
GUEST_NEEDS=(qemu-system-x86_64:qemu-system-x86 cpio:cpio depmod:kmod apt-get:apt dpkg-deb:dpkg)

die() { echo "$*" >&2; exit 2; }

# need_programs PROGRAM:PACKAGE...
need_programs() {
  local needed missing=
  for needed; do command -v "${needed%:*}" >/dev/null || missing+=" ${needed#*:}"; done
  [[ -z $missing ]] || die "these Debian packages are missing:$missing"
}

# need_kernel BUILD
# Keeps only the kernel and the modules that it takes to mount the host's files, numbered in the order of loading.
need_kernel() {
  local build=$1 package version module n=10
  [[ ! -d $build/vm-kernel ]] || return 0
  package=$(apt-cache depends linux-image-amd64 | grep -om1 'linux-image-[0-9].*') ||
    die "apt does not know Debian's linux-image-amd64; try apt-get update"
  version=${package#linux-image-}
  echo "downloading $package"
  apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$package" ||
    die "cannot download $package; try apt-get update"
  dpkg-deb -x ./*.deb package
  [[ -e package/lib ]] || ln -s usr/lib package/lib
  depmod -b package "$version"
  mkdir -p kernel/modules
  cp "package/boot/vmlinuz-$version" kernel/vmlinuz
  modprobe -C /dev/null -d package -S "$version" --show-depends -a virtio_pci 9pnet_virtio 9p |
    awk '$1 == "insmod" && !seen[$0]++ { sub(/^insmod /, ""); print }' |
    while read -r module; do cp "$module" "kernel/modules/$((n++))-${module##*/}"; done
  mv -T kernel "$build/vm-kernel" || [[ -d $build/vm-kernel ]]
}

# boot BUILD KERNEL-ARGUMENTS [QEMU-OPTION...]: boots ./initramfs. The guest prints to its second serial port, and
# writes the status that this returns to its third.
boot() {
  # Without help from the processor, a /dev/kvm may open and yet never boot the kernel.
  local accel=${ACCEL:-$([[ -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo && echo kvm:tcg || echo tcg)}
  # The pipe keeps QEMU from making the caller's output non-blocking.
  timeout --foreground -k 10 "${TIMEOUT:-1200}" qemu-system-x86_64 -nodefaults -no-user-config -display none -nic none \
    -machine "accel=$accel" -smp 4 -m 2G -no-reboot -kernel "$1/vm-kernel/vmlinuz" -initrd initramfs \
    -append "console=ttyS0 quiet panic=-1 mitigations=off $2" "${@:3}" \
    -serial file:console -serial stdio -serial file:status </dev/null | cat ||
    { (($? != 124)) || echo "the guest ran out of its ${TIMEOUT:-1200} s" >&2; }

  [[ -s status ]] || die "the guest did not finish the tests; its console ended with:"$'\n'"$(tail -n 25 console)"
  return "$(tr -cd 0-9 <status)"
}

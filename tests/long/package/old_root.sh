# shellcheck shell=bash disable=SC2154
# A root with only glibc 2.28 and BusyBox, for a script that has set root, user and work.

make_old_root() {
  micromamba create --quiet --yes --prefix "$work/glibc" --override-channels \
    --channel conda-forge sysroot_linux-64=2.28
  mkdir -p "$root"/{bin,dev,etc,home,lib64,proc,tmp}
  cp -L "$work"/glibc/*/sysroot/lib64/{ld-linux*,lib{c,m,dl,pthread,rt,util,anl,resolv,nss_files}.so.?} "$root/lib64"
  cp "$(command -v busybox)" "$root/bin"
  chroot "$root" /bin/busybox --install -s /bin
  chroot "$root" /lib64/libc.so.6 | grep 'version 2\.28'
  mknod -m 666 "$root/dev/null" c 1 3
  mknod -m 666 "$root/dev/urandom" c 1 9
  chown "$user" "$root/home" "$root/tmp"
}

# A mount made in a private namespace vanishes with it.
in_old_root() {
  unshare --mount-proc="$root/proc" chroot --userspec="$user" "$root" \
    /bin/env -i HOME=/home PATH=/home/bin:/bin sh -euc "cd; $1"
}

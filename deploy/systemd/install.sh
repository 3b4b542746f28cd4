#!/bin/sh
# install.sh [MAILBOX...]: make filterd's user, folders, settings and units. It starts nothing.
# The nightly sweep reads the MAILBOXes. Settings that exist are kept.
set -eu
fail() { echo "install.sh: $1" >&2; exit 1; }
[ "$(id -u)" = 0 ] || fail "run this as root."
[ -x /opt/filterd/bin/filterd ] || fail "install filterd in /opt/filterd first, as the README says."
mailboxes=
for mailbox; do
    [ -e "$mailbox" ] || fail "$mailbox does not exist. Name the folders that hold your users' mail."
    mailboxes="$mailboxes '$(realpath "$mailbox")'"
done
cd "$(dirname "$0")"

install -D -m 644 sysusers.conf /etc/sysusers.d/filterd.conf
install -D -m 644 tmpfiles.conf /etc/tmpfiles.d/filterd.conf
systemd-sysusers filterd.conf
systemd-tmpfiles --create filterd.conf

[ -e /etc/filterd/filterd.toml ] || install -D -m 644 filterd.toml /etc/filterd/filterd.toml
[ -z "$mailboxes" ] || echo "MAILBOXES=\"${mailboxes# }\"" > /etc/filterd/mailboxes
ln -sf /opt/filterd/bin/filterd /opt/filterd/bin/filterd-train /usr/local/bin

install -m 644 ./*.service ./*.timer /etc/systemd/system
for unit in *.service; do
    install -D -m 644 hardening.conf "/etc/systemd/system/$unit.d/hardening.conf"
done
systemctl daemon-reload

require ["copy", "environment", "imapsieve", "variables", "vnd.dovecot.pipe"];

# into-junk.sieve reports this move.
if environment :is "imap.mailbox" "Junk" {
  stop;
}

# It may have come to Trash by way of Junk. The sweep will see where it stays.
if environment :matches "imap.user" "*" {
  pipe :copy "filterd-learn" ["withdraw", "${1}"];
}

require ["copy", "environment", "imapsieve", "variables", "vnd.dovecot.pipe"];

# into-junk.sieve reports a move to the first two, and the others change nothing.
if environment :matches "imap.mailbox" ["Junk", "Spam", "Trash", "Deleted *"] {
  stop;
}

# It may have come to Trash by way of Junk. The sweep will see where it stays.
if environment :matches "imap.user" "*" {
  pipe :copy "filterd-learn" ["withdraw", "${1}"];
}

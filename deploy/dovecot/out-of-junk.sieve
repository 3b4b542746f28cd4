require ["copy", "environment", "imapsieve", "special-use", "variables", "vnd.dovecot.pipe"];

# Some mail programs move a message by uploading it again. Only its tag tells where it was.
if allof (environment :is "imap.cause" "APPEND", not header :is "X-Spam-Flag" "YES") {
  stop;
}

if environment :matches "imap.mailbox" "*" {
  set "target" "${1}";
}

# To delete spam, or to keep it in another spam folder, is not to call it good.
if anyof (
  specialuse_exists "${target}" "\\Trash",
  specialuse_exists "${target}" "\\Junk",
  string :contains "${target}" [
    "Trash", "Deleted", "Junk", "Spam", "Papierkorb", "Gelöscht", "Corbeille", "supprimés",
    "Papelera", "eliminados", "Cestino", "Lixeira", "Prullenbak", "Kosz", "Корзина"
  ],
  string :is "${target}" "Bin"
) {
  stop;
}

if environment :matches "imap.user" "*" {
  pipe :copy "filterd-learn" ["ham", "${1}"];
}

require [
  "copy", "environment", "imapsieve", "regex", "special-use", "variables", "vnd.dovecot.pipe"
];

# Some mail programs move a message by uploading it again. Only its tag tells where it was.
if allof (environment :is "imap.cause" "APPEND", not header :is "X-Spam-Flag" "YES") {
  stop;
}

if environment :matches "imap.mailbox" "*" {
  set "target" "${1}";
  set :lower "lower" "${1}";
}

# To delete spam, or to keep it in another spam folder, is not to call it good.
if anyof (
  specialuse_exists "${target}" "\\Trash",
  specialuse_exists "${target}" "\\Junk",
  string :regex "${lower}" "(^|[^a-z])(trash|deleted|bin|kosz|papierkorb|gelöschte?)($|[^a-z])",
  string :contains "${target}" [
    "Corbeille", "supprimés", "Papelera", "eliminados", "Cestino", "Lixeira", "Prullenbak", "Корзина"
  ],
  allof (
    string :contains "${target}" ["Junk", "Spam"],
    not string :regex "${lower}" "(^|[^a-z])(not?|non|kein)[ _-]?(junk|spam)$"
  )
) {
  stop;
}

if environment :matches "imap.user" "*" {
  pipe :copy "filterd-learn" ["ham", "${1}"];
}

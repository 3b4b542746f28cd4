from filterd.commands.main import main

main()

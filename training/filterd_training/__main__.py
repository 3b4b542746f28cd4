from filterd_training.main import main

main()

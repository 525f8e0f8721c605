from roadstead.cli.main import main

main()

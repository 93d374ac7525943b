from toolctl.cli.main import main

main()

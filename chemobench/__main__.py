from chemobench.cli.main import main

main()

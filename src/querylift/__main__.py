from querylift.cli import main

main()

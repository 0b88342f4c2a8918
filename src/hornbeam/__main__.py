from hornbeam.cli import main

main()

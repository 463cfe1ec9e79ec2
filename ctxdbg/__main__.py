from ctxdbg.cli import main

main()

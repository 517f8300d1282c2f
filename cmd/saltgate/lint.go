package main

type lintCommands struct{}

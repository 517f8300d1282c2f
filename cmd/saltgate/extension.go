package main

type extensionCommands struct{}

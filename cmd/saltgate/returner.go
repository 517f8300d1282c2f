package main

type returnerCommands struct{}

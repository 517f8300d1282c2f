package main

type filesCommands struct{}

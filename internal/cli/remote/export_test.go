package remote

// ConnectOver is Connect, over a test's own transport.
var ConnectOver = Settings.connect

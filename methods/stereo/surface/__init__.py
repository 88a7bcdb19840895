"""What follows from any normal map: height, a mesh, texture maps and new lighting."""

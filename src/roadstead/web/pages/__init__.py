"""Each page is a function from the scene and the request to what its template needs."""

# New texts without links go to the model itself.
{}

"""An operator's own InferShape and InferDataType, made to work on sizes that PyTorch keeps symbolic."""

"""What a kubelet does for a pod."""

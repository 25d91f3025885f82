"""The page that `riskbook monitor` writes."""

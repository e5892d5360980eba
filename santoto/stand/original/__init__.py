"""Games and figures of SantotoBench, which these pages call the original."""

"""The txistorra and cider stand: rules, demand, service, tools and scripted players."""

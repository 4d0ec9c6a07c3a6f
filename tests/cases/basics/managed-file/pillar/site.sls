visitor: Ada

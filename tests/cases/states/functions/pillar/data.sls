who: Ada
where: here
